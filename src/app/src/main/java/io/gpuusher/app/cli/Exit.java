package io.gpuusher.app.cli;

/** The exit statuses of all commands. They are documented, so scripts depend on them. */
public final class Exit {
  public static final int FINE = 0;
  public static final int FINDING = 1;
  public static final int BAD_INPUT = 2;

  /**
   * An unexpected exception, which means a bug in Usher. The value is EX_SOFTWARE of sysexits.h.
   */
  public static final int FAULT = 70;

  private Exit() {}
}
