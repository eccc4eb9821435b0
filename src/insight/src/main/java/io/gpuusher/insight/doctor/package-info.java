/**
 * Implements {@code usher doctor}: finds the problems of a cluster's GPU nodes and pods, and
 * previews what enforce mode or another driver would change. Start at {@link
 * io.gpuusher.insight.doctor.Doctor}. To add a check, give it a {@code Finding.Code} and call it
 * from {@code Doctor.examine}.
 */
@NullMarked
package io.gpuusher.insight.doctor;

import org.jspecify.annotations.NullMarked;
