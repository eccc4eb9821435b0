package io.gpuusher.core.workload.command;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;

/**
 * Follows the control flow of one shell script, to find out which of its commands are sure to run.
 * Only such a command may prove a need: a pod must not be refused a GPU because of a fallback that
 * it never takes.
 */
final class ControlFlow {
  /** The operator that ends a simple command. */
  enum Separator {
    SEQUENCE,
    AND,
    OR,
    /** A pipe or a background job. The next command starts without waiting for either. */
    CONCURRENT,
    OPEN,
    CLOSE
  }

  private static final Set<String> BRANCHES =
      Set.of("if", "case", "while", "until", "for", "function");
  private static final Set<String> ENDS = Set.of("fi", "esac", "done", "}");
  private static final Set<String> CONTINUATIONS = Set.of("then", "else", "elif", "do", "!");

  /**
   * After one of these commands, {@code &&} is a branch. After any other, it is treated as a
   * sequence.
   */
  private static final Set<String> TESTS =
      Set.of("[", "[[", "test", "grep", "which", "command", "type");

  private record Block(boolean certain, boolean isSubshell) {}

  private final Deque<Block> blocks = new ArrayDeque<>();
  private final boolean scriptIsCertain;

  /**
   * Whether the next command runs only if an earlier command of its list failed, or a test
   * succeeded.
   */
  private boolean conditional;

  /**
   * Whether the last {@code &&} or {@code ||} has no command yet, so that its list continues on the
   * next line.
   */
  private boolean awaitsOperand;

  private boolean definesFunction;
  private boolean ended;

  ControlFlow(boolean scriptIsCertain) {
    this.scriptIsCertain = scriptIsCertain;
  }

  /** Processes the shell keywords before a command, and returns the command without them. */
  List<String> enter(List<String> words) {
    awaitsOperand &= words.isEmpty();
    int start = 0;
    for (; start < words.size(); start++) {
      String word = words.get(start);
      if (BRANCHES.contains(word)) {
        // After the keyword "function" comes the name, and then the brace that opens the block.
        if (word.equals("function")) {
          definesFunction = true;
          start++;
        } else {
          blocks.push(new Block(false, false));
        }
      } else if (word.equals("{")) {
        blocks.push(new Block(isCertain() && !definesFunction, false));
        definesFunction = false;
      } else if (ENDS.contains(word)) {
        blocks.poll();
      } else if (!CONTINUATIONS.contains(word)) {
        break;
      }
    }
    return words.subList(Math.min(start, words.size()), words.size());
  }

  /**
   * Returns whether the command that was just entered is sure to run, provided that the script has
   * not ended.
   */
  boolean isCertain() {
    return !conditional && (blocks.isEmpty() ? scriptIsCertain : blocks.element().certain());
  }

  /** Returns whether an earlier command never returns, so that nothing more runs. */
  boolean hasEnded() {
    return ended;
  }

  void leave(List<String> command, Separator separator) {
    ended |=
        isCertain()
            && separator != Separator.CONCURRENT
            && blocks.isEmpty()
            && neverReturns(command);
    switch (separator) {
      case OR -> conditional = true;
      case AND -> conditional |= !command.isEmpty() && TESTS.contains(command.get(0));
      case SEQUENCE -> conditional &= awaitsOperand;
      case CONCURRENT -> {}
      case OPEN -> {
        definesFunction |= command.size() == 1;
        blocks.push(new Block(isCertain(), true));
      }
      // The patterns of a case statement close a parenthesis that they never opened.
      case CLOSE -> {
        if (!blocks.isEmpty() && blocks.element().isSubshell()) {
          blocks.pop();
        }
      }
    }
    awaitsOperand |= separator == Separator.AND || separator == Separator.OR;
  }

  private static boolean neverReturns(List<String> command) {
    List<String> words =
        command.indexOf("exec") == 0 ? command.subList(1, command.size()) : command;
    return words.equals(List.of("sleep", "infinity"))
        || words.equals(List.of("sleep", "inf"))
        || words.equals(List.of("tail", "-f", "/dev/null"))
        || words.indexOf("exit") == 0;
  }
}
