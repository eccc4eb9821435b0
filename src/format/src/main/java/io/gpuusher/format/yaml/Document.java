package io.gpuusher.format.yaml;

import io.gpuusher.format.json.Field;
import java.util.Map;

/**
 * One document of a file.
 *
 * @param repeatedKeys a message for each key that an object has twice; the later value is kept
 */
public record Document(Field root, Map<String, String> repeatedKeys) {}
