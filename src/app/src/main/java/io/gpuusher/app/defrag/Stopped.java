package io.gpuusher.app.defrag;

/** Ends {@code usher defrag --apply} early. The message says why, as a clause. */
final class Stopped extends RuntimeException {
  Stopped(String why) {
    super(why);
  }
}
