/** The gate: a limit, and waiters who are served by rank. Bulkheads and overload control are built on it. */
@NullMarked
package dev.resilience.core.internal.gate;

import org.jspecify.annotations.NullMarked;
