/**
 * Decodes the JSON of Kubernetes objects into core's records. A decoder's {@code FIELDS} lists what
 * it reads. The parser drops all other fields, so a newly read field must be added there too.
 */
@NullMarked
package io.gpuusher.cluster.decode;

import org.jspecify.annotations.NullMarked;
