/**
 * Starts a real etcd, kube-apiserver, kube-scheduler, kubelet, Kafka and image registry for tests,
 * on loopback ports. Begin with {@link io.gpuusher.sandbox.Sandbox}.
 */
@NullMarked
package io.gpuusher.sandbox;

import org.jspecify.annotations.NullMarked;
