package io.gpuusher.core.defrag;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.node.Resources;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Searches for the fewest moves that make room for one waiting pod, by iterative deepening: it
 * tries all plans of one move, then of two, and so on. An instance serves one pod.
 *
 * <p>A first pass moves pods only into room that is already free. A second pass looks for a shorter
 * plan with chains, in which a pod leaves a node to make room for another moved pod. The problem
 * contains bin packing, so each pass stops after a fixed amount of work. Work is counted instead of
 * time, so that a cluster always gives the same plan.
 */
final class MoveSearch {
  static final int MAX_MOVES = 16;
  private static final int IMPOSSIBLE = MAX_MOVES + 1;

  /** The work that a pass may do, in units of one look at a node's free resources. */
  private static final long WORK_OF_A_PASS = 3_000_000;

  /** The work for chains when a plan is known already, so that they could only save a move. */
  private static final long WORK_TO_SHORTEN = 300_000;

  /** The cost of one step of the search, or of one whole verdict, in the same units. */
  static final long STEP = 50;

  /**
   * A pod that is to go to a node.
   *
   * @param parent the goal whose node the pod leaves; null for the waiting pod
   * @param reserved the least number of further moves that the waiting pod's node needs afterwards
   */
  private record Goal(Candidate pod, int node, @Nullable Goal parent, int reserved) {
    int from() {
      return parent == null ? WorkingFleet.NOWHERE : parent.node;
    }

    int target() {
      return parent == null ? node : parent.target();
    }

    boolean isMoving(Candidate other) {
      return pod.equals(other) || (parent != null && parent.isMoving(other));
    }
  }

  /** A node that the waiting pod might get, and the least number of moves that this would take. */
  private record Target(int node, int leastMoves, long freeGpus) {}

  /** A move, in which pods that can stand in for each other have the same {@code kind}. */
  private record Step(Object kind, int from, int to) {}

  /** A state of the search. The order of the moves that led to it does not matter. */
  private record Visit(Map<Step, Integer> made, List<Step> pending) {}

  private final WorkingFleet layout;
  private final Candidate waiting;
  private final Collection<Candidate> rivals;

  /**
   * The nodes that had free GPUs at the start. Filling the fullest first keeps others for later.
   */
  private final List<Integer> fullestFirst;

  private final Map<Integer, List<Integer>> destinationsByKind = new HashMap<>();
  private final List<Goal> made = new ArrayList<>();
  private final Set<Visit> visited = new HashSet<>();
  private boolean chains;
  private long work;
  private long workLimit;
  private boolean cutShort;

  /** Prepares a search. {@code rivals} has one of each kind of the other pods that wait. */
  MoveSearch(WorkingFleet layout, Candidate waiting, Collection<Candidate> rivals) {
    this.layout = layout;
    this.waiting = waiting;
    this.rivals = rivals;
    this.fullestFirst =
        IntStream.range(0, layout.size())
            .filter(node -> layout.freeGpus(node) > 0)
            .boxed()
            .sorted(Comparator.comparingLong(layout::freeGpus))
            .toList();
  }

  /** Returns the shortest plan that is found, and leaves its moves and its pod in the layout. */
  Optional<Plan> run() {
    List<Target> targets = targets();
    List<Goal> direct = deepen(targets, MAX_MOVES, WORK_OF_A_PASS);
    chains = true;
    List<Goal> chained =
        direct.isEmpty()
            ? deepen(targets, MAX_MOVES, WORK_OF_A_PASS)
            : deepen(targets, direct.size() - 1, WORK_TO_SHORTEN);
    List<Goal> best = chained.isEmpty() ? direct : chained;
    if (best.isEmpty()) {
      return Optional.empty();
    }
    List<Plan.Move> moves = new ArrayList<>();
    for (Goal goal : best) {
      layout.move(goal.pod(), goal.from(), goal.node());
      moves.add(new Plan.Move(goal.pod().pod(), nameOf(goal.from()), nameOf(goal.node())));
    }
    int target = best.get(0).target();
    layout.move(waiting, WorkingFleet.NOWHERE, target);
    return Optional.of(new Plan(waiting.pod(), nameOf(target), List.copyOf(moves)));
  }

  /** Returns the work done so far, by which the caller bounds the time for all pods together. */
  long work() {
    return work;
  }

  /** Returns whether a pass ran out of work, so that a plan may exist although none was found. */
  boolean wasCutShort() {
    return cutShort;
  }

  private List<Target> targets() {
    List<Target> targets = new ArrayList<>();
    for (int node = 0; node < layout.size(); node++) {
      int least = leastMoves(waiting, node, null);
      if (least < IMPOSSIBLE) {
        targets.add(new Target(node, Math.max(1, least), layout.freeGpus(node)));
      }
    }
    targets.sort(
        Comparator.comparingInt(Target::leastMoves).thenComparingLong(it -> -it.freeGpus()));
    return targets;
  }

  /** Returns the moves of the first plan found, or none. The layout is left as it was. */
  private List<Goal> deepen(List<Target> targets, int mostMoves, long allowedWork) {
    workLimit = work + allowedWork;
    int start = layout.mark();
    for (int moves = 1; moves <= mostMoves; moves++) {
      for (Target target : targets) {
        if (target.leastMoves() > moves) {
          break;
        }
        if (work > workLimit) {
          cutShort = true;
          return List.of();
        }
        visited.clear();
        if (suits(waiting, target.node())
            && reach(new Goal(waiting, target.node(), null, 0), moves)) {
          List<Goal> found = List.copyOf(made);
          made.clear();
          layout.undoTo(start);
          return found;
        }
      }
    }
    return List.of();
  }

  /**
   * Tries to reach the goal, and then those above it, by choosing at most {@code movesLeft} more
   * pods to move. After a failure the layout is as it was before.
   */
  private boolean reach(Goal goal, int movesLeft) {
    work += STEP;
    if (layout.fits(goal.pod(), goal.node())) {
      if (!isLostToRival(goal) && makeMove(goal, movesLeft)) {
        return true;
      }
      // The pod may have taken room that a chain needs first, so that pass also tries to let it
      // wait.
      if (!chains || goal.parent() == null) {
        return false;
      }
    }
    if (work > workLimit
        || Math.max(1, leastMoves(goal.pod(), goal.node(), null)) + goal.reserved() > movesLeft
        || !visited.add(visit(goal))) {
      return false;
    }
    for (Candidate holder : holdersToTry(goal)) {
      int reserved =
          goal.parent() == null ? leastMoves(waiting, goal.node(), holder) : goal.reserved();
      if (reserved < movesLeft && moveAway(holder, goal, reserved, movesLeft - 1)) {
        return true;
      }
    }
    return false;
  }

  private boolean makeMove(Goal goal, int movesLeft) {
    Goal parent = goal.parent();
    if (parent == null) {
      return !made.isEmpty();
    }
    int before = layout.mark();
    layout.move(goal.pod(), goal.from(), goal.node());
    made.add(goal);
    if (reach(parent, movesLeft)) {
      return true;
    }
    made.remove(made.size() - 1);
    layout.undoTo(before);
    return false;
  }

  private boolean moveAway(Candidate holder, Goal goal, int reserved, int movesLeft) {
    // Each other move can spoil one destination, so more than that many need not be tried.
    int untried = movesLeft + 1;
    for (int node : destinations(holder)) {
      if (untried > 0 && node != goal.node() && node != goal.target() && fits(holder, node)) {
        untried--;
        if (reach(new Goal(holder, node, goal, reserved), movesLeft)) {
          return true;
        }
      }
    }
    if (!chains || reserved >= movesLeft) {
      return false;
    }
    for (int node = 0; node < layout.size() && work <= workLimit; node++) {
      if (node != goal.node()
          && node != goal.target()
          && leastMoves(holder, node, null) + reserved <= movesLeft
          && suits(holder, node)
          && !fits(holder, node)
          && reach(new Goal(holder, node, goal, reserved), movesLeft)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Returns whether another waiting pod could take the room that moves have freed on the goal's
   * node. The hold on the waiting pod's own node stops all but those that tolerate every taint. Of
   * these, a smaller one would fit first.
   */
  private boolean isLostToRival(Goal goal) {
    if (!wasLeft(goal.node())) {
      return false;
    }
    work += rivals.size();
    return rivals.stream()
        .filter(
            rival ->
                goal.parent() != null
                    || (rival.gpus() < waiting.gpus() && Hold.isIgnoredBy(rival.pod())))
        .anyMatch(rival -> layout.isOpenTo(rival, goal.node()));
  }

  /**
   * Returns one of each kind of the pods that may leave the goal's node. The smallest that frees
   * the missing GPUs by itself comes first, so that of two equally short plans the gentler is
   * found.
   */
  private List<Candidate> holdersToTry(Goal goal) {
    long missing = goal.pod().gpus() - layout.freeGpus(goal.node());
    Set<Object> kinds = new HashSet<>();
    return layout.movable(goal.node()).stream()
        .filter(holder -> holder.priority() <= waiting.priority() && !goal.isMoving(holder))
        .filter(holder -> kinds.add(kindOf(holder, goal)))
        .sorted(
            Comparator.<Candidate, Boolean>comparing(it -> it.gpus() < missing)
                .thenComparingLong(it -> Math.abs(it.gpus() - missing)))
        .toList();
  }

  /**
   * For a pod that needs linked GPUs it matters which GPUs come free, so no two holders are alike.
   */
  private Object kindOf(Candidate holder, Goal goal) {
    return goal.pod().info().promise() == null ? layout.kindOf(holder) : holder.pod().uid();
  }

  /**
   * Returns the nodes that may have room for the pod. The fleet is scanned once for each kind of
   * pod. Only the moves of this search can have made that answer wrong, so their nodes are added.
   */
  private Set<Integer> destinations(Candidate pod) {
    Set<Integer> nodes =
        new LinkedHashSet<>(
            destinationsByKind.computeIfAbsent(layout.kindOf(pod), it -> scan(pod)));
    made.forEach(goal -> nodes.add(goal.from()));
    return nodes;
  }

  private List<Integer> scan(Candidate pod) {
    List<Integer> found = new ArrayList<>();
    for (int at = 0; at < fullestFirst.size() && found.size() < 2 * MAX_MOVES; at++) {
      if (fits(pod, fullestFirst.get(at))) {
        found.add(fullestFirst.get(at));
      }
    }
    made.forEach(goal -> found.add(goal.node()));
    return found;
  }

  /**
   * Returns a lower bound on how many more pods must leave the node before it has room for the pod,
   * once {@code leaving} has gone, or {@link #IMPOSSIBLE}.
   */
  private int leastMoves(Candidate pod, int node, @Nullable Candidate leaving) {
    List<Candidate> holders = layout.movable(node);
    work += 1 + holders.size();
    Resources free = layout.state(node).free();
    long gpus = pod.gpus() - layout.freeGpus(node);
    long cpu = pod.amounts().cpuMilli() - Math.max(0, free.cpuMilli());
    long memory = pod.amounts().memoryBytes() - Math.max(0, free.memoryBytes());
    if (leaving != null) {
      gpus -= leaving.gpus();
      cpu -= leaving.amounts().cpuMilli();
      memory -= leaving.amounts().memoryBytes();
    }
    int moves = cpu > 0 || memory > 0 ? 1 : 0;
    int forGpus = 0;
    for (Candidate holder : holders) {
      if (!holder.equals(leaving) && holder.priority() <= waiting.priority()) {
        forGpus += gpus > 0 ? 1 : 0;
        gpus -= holder.gpus();
        cpu -= holder.amounts().cpuMilli();
        memory -= holder.amounts().memoryBytes();
      }
    }
    return gpus > 0 || cpu > 0 || memory > 0 ? IMPOSSIBLE : Math.max(moves, forGpus);
  }

  private Visit visit(Goal goal) {
    Map<Step, Integer> steps = new HashMap<>();
    made.forEach(done -> steps.merge(stepOf(done), 1, Integer::sum));
    List<Step> pending = new ArrayList<>();
    for (Goal open = goal; open.parent() != null; open = open.parent()) {
      pending.add(stepOf(open));
    }
    return new Visit(steps, pending);
  }

  private Step stepOf(Goal goal) {
    return new Step(kindOf(goal.pod(), requireNonNull(goal.parent())), goal.from(), goal.node());
  }

  private boolean fits(Candidate pod, int node) {
    boolean hasRoom =
        layout.freeGpus(node) >= pod.gpus() && layout.state(node).free().holds(pod.amounts());
    work += hasRoom ? STEP : 1;
    return hasRoom && layout.fits(pod, node);
  }

  private boolean suits(Candidate pod, int node) {
    work += STEP;
    return layout.suits(pod, node);
  }

  private boolean wasLeft(int node) {
    return made.stream().anyMatch(goal -> goal.from() == node);
  }

  private String nameOf(int node) {
    return layout.state(node).name();
  }
}
