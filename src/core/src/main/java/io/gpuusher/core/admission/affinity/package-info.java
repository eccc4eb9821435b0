/**
 * Turns a pod's needs into required node affinity, and into CEL selectors for DRA claims.
 *
 * <p>Kueue and the autoscalers never call the extender, and kube-scheduler does not call its filter
 * while it looks for pods to preempt. All of them do read the pod's affinity, so every refusal that
 * labels can express goes there. A <em>plan</em> ({@code AffinityPlan}) is that affinity before it
 * is merged with the pod's own. {@code DeviceSelectors} does the same job for DRA claims, and takes
 * no part in the steps below.
 *
 * <h2>How a plan is made</h2>
 *
 * <ol>
 *   <li>{@code UnfitLabels} goes through the known values of each label. For each, it asks the
 *       filter's {@code Rules} about an imaginary node of which nothing else is known, and collects
 *       the values that are refused.
 *   <li>{@code CapabilityTerms} does the same for the compute capability, which takes two labels
 *       and so may take several terms.
 *   <li>{@code AffinityPlanner} drops the labels that no node of this cluster can have, as {@code
 *       CloudProfile} tells, and {@code PlanSize} shortens a plan that is still long.
 *   <li>{@code AffinityPlanner.complete} lets {@code RunawayGuard} split the plan, so that
 *       Karpenter cannot buy node after node for the pod. {@code PoolTreatment} decides what each
 *       pool needs. {@code HealthTerms} then excludes the faulty nodes.
 *   <li>{@code AffinityPlan.into} ANDs the plan into each of the pod's own terms. The result is a
 *       {@code TermChanges}, which the webhook writes as a JSON Patch.
 * </ol>
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Steps 1 to 3 never exclude a node that the rules accept, even one that joins later. A pod's
 *       affinity cannot be changed, so a wrong exclusion would last as long as the pod. A plan may
 *       allow an unfit node, which the extender then refuses.
 *   <li>Every exclusion comes from asking {@code Rules}, with two exceptions. Links and health go
 *       by the catalogue and by the agent's labels. And if no extender will see the pod, {@code
 *       RunawayGuard} keeps it from the unlabelled nodes of a pool that has an unfit one.
 *   <li>A plan uses {@code NotIn}, so a node without labels matches, as the template of an empty
 *       node pool must. Only {@code unlabelledNodes: refuse} and {@code RunawayGuard} add other
 *       operators.
 *   <li>The pod's own terms are only ever narrowed, and a second review of the same pod adds
 *       nothing.
 *   <li>A pod gets at most {@code AffinityPlan.MAX_TERMS} terms.
 * </ul>
 *
 * <h2>Example</h2>
 *
 * <p>A pod needs compute capability 8.6. Every major version up to 7 is unfit, and of major 8 the
 * minors 0 to 5 are. That takes two terms: {@code major NotIn [1..8]}, or {@code major NotIn [1..7]
 * and minor NotIn [0..5]}. An H100 (9.0) matches the first and an L4 (8.9) the second. An A100
 * (8.0) matches neither, and a node without these labels matches both. On GKE, both terms also list
 * the unfit values of {@code cloud.google.com/gke-accelerator}, which a pool has before its first
 * node exists. If the pod has two terms of its own, it ends with four.
 *
 * <h2>Where a change goes</h2>
 *
 * <p>A new kind of need requires no change here if it is judged by the labels that {@code
 * UnfitLabels} already tries. A cloud's label for GPU models is a row in the catalogue's tables and
 * in {@code cloud-signs.txt}. Any other new label goes into {@code UnfitLabels.exclusions}. The
 * parent package, starting at {@code AffinityChoice}, builds the preferred terms and adds two
 * further kinds of exclusion to a plan: today's nodes whose labels do not show that they are unfit,
 * and Kueue's flavors. It adds both before step 4.
 */
@NullMarked
package io.gpuusher.core.admission.affinity;

import org.jspecify.annotations.NullMarked;
