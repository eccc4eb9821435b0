/** What is known of the models that engines load: by name, by rule and from a hub. */
@NullMarked
package io.gpuusher.core.workload.model;

import org.jspecify.annotations.NullMarked;
