/** Deadlines, their timers and interrupts, and the log of writes that decides whether a late result is kept. */
@NullMarked
package dev.resilience.core.internal.deadline;

import org.jspecify.annotations.NullMarked;
