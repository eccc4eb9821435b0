/** Kubernetes Events that tell a pod's author why it waits. */
@NullMarked
package io.gpuusher.controllers.notice;

import org.jspecify.annotations.NullMarked;
