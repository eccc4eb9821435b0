package io.gpuusher.format.yaml;

import io.gpuusher.format.json.Field;
import java.util.Map;

/**
 * One document of a YAML or JSON file.
 *
 * @param repeatedKeys a message for each key that occurs twice in an object. The later value is the
 *     one in {@code root}.
 */
public record Document(Field root, Map<String, String> repeatedKeys) {}
