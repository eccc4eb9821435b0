/**
 * Sizes the weights and the KV cache of the models that engines load, from the operator's rules,
 * the model hub, a table of known models and the model's name.
 */
@NullMarked
package io.gpuusher.core.workload.model;

import org.jspecify.annotations.NullMarked;
