/**
 * Lists and watches one Kubernetes resource. Unlike fabric8's informers, these parse only the
 * fields that are needed, prove up to which time they are current, and notice a restored etcd.
 */
@NullMarked
package io.gpuusher.cluster.informer;

import org.jspecify.annotations.NullMarked;
