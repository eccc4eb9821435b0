/**
 * The defrag command, which prints plans of moves and carries them out. Start at {@code
 * DefragCommand}.
 */
@NullMarked
package io.gpuusher.app.defrag;

import org.jspecify.annotations.NullMarked;
