/** Overload on real sockets. docs/surge.md has the method. Start at {@link dev.resilience.benchmarks.surge.Surge}. */
@NullMarked
package dev.resilience.benchmarks.surge;

import org.jspecify.annotations.NullMarked;
