package io.gpuusher.core.text;

import java.util.regex.Pattern;

/** Checks the syntax of the Kubernetes names that users give in settings, options and pods. */
public final class KubernetesNames {
  private static final String SUBDOMAIN = "[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?";
  private static final Pattern OBJECT_NAME = Pattern.compile(SUBDOMAIN);
  private static final Pattern LABEL_KEY =
      Pattern.compile("(?:" + SUBDOMAIN + "/)?[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?");

  private KubernetesNames() {}

  /**
   * Returns whether the text has the characters and length of a DNS subdomain, as the names of most
   * objects must. Such a name is safe to put in the path of an API request.
   */
  public static boolean isObjectName(String text) {
    return OBJECT_NAME.matcher(text).matches();
  }

  /** Returns whether the text is a qualified name, as the keys of labels and taints must be. */
  public static boolean isLabelKey(String text) {
    return LABEL_KEY.matcher(text).matches();
  }
}
