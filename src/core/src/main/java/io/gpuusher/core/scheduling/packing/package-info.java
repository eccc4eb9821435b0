/**
 * Tells what placing a pod on a node would cost the pods that are likely to come next. Ranking
 * prefers the node with the least such <em>loss</em>, which keeps scarce GPUs and whole nodes free
 * for the pods that need them. Start at {@link io.gpuusher.core.scheduling.packing.Packing}.
 *
 * <p>A pod's <em>shape</em> is its GPUs, CPU and memory, and its <em>pod class</em>, which says
 * which nodes it may use. The shapes of the last 4,096 GPU pods are the forecast of the demand. A
 * <em>slot</em> for a shape is a free GPU that copies of that shape could still use: a node with
 * five free GPUs has four slots for pods of two GPUs, if its CPU and memory suffice. The
 * <em>price</em> of a slot is the shape's share of all requested GPUs, divided by the shape's slots
 * in the whole fleet. The loss is the price of all slots that the placement removes.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Packing only ranks, and refuses no node. The loss decides only among nodes that are equal
 *       in all the earlier criteria of {@code score.Rank}, such as the links between their GPUs.
 *       Wrong prices cost capacity, not correctness.
 *   <li>A loss depends only on the prices, the request and the node's {@code FreeCapacity}. So
 *       {@code cache.NodeClass} computes it once for each request and each set of alike nodes, and
 *       caches it until the prices change.
 *   <li>Only the filter says which nodes a pod class may use. Packing has no rules of its own.
 *   <li>The work is bounded: 128 shapes and 63 pod classes are priced, and the rest count as no
 *       demand. A pod counts once, however often it is retried.
 *   <li>{@code Packing.review} may give a pod class's bit in {@code EligiblePodClasses} to another
 *       class. After each review, the caller must therefore compute every node's {@code
 *       FreeCapacity} again before it asks for prices.
 * </ul>
 *
 * <h2>Example</h2>
 *
 * <p>Node T has four free T4s, and node H four free H100s. T has 32 free cores and H has 128. All
 * pods so far have requested one GPU and 8 cores. Three quarters of them run anywhere, and one
 * quarter need an H100. The small demand for pods of several GPUs that is always assumed is left
 * out here.
 *
 * <pre>
 * shape       share  slots on T  slots on H  price of a slot
 * anywhere    0.75   4           4           0.75 / 8 = 0.094
 * H100 only   0.25   0           4           0.25 / 4 = 0.062
 * </pre>
 *
 * <p>A pod that runs anywhere removes one slot of the first shape on T, a loss of 0.094. On H it
 * removes one slot of each shape, a loss of 0.156. So the pod goes to T. If the pod requested 32
 * cores instead, it would leave no CPU for T's other three GPUs, but enough for H's. The loss on T
 * would then be 4 x 0.094 = 0.375, and the pod would go to H.
 *
 * <h2>Where a change goes</h2>
 *
 * <ul>
 *   <li>Another resource that can strand GPUs: {@code PodShape}, {@code PricedSlot}, and {@code
 *       Resources}, whose {@code copies} counts the pods that fit.
 *   <li>Another forecast of the demand: {@code Demand}. Another formula: {@code Prices}.
 *   <li>How often prices are renewed: {@code cache.NodeClassPrices}. Tie-breaks: {@code
 *       score.Rank}.
 * </ul>
 *
 * <p>Measure any change with {@code usher simulate}, against the figures in
 * docs/reference/placement-quality.md.
 */
@NullMarked
package io.gpuusher.core.scheduling.packing;

import org.jspecify.annotations.NullMarked;
