/** Delays and failures that an operator injects, to see the guards at work. */
@NullMarked
package dev.resilience.internal.drills;

import org.jspecify.annotations.NullMarked;
