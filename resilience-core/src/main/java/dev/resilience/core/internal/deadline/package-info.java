/** Deadlines, their timers and interrupts, and the record of writes that decides whether a late result stands. */
@NullMarked
package dev.resilience.core.internal.deadline;

import org.jspecify.annotations.NullMarked;
