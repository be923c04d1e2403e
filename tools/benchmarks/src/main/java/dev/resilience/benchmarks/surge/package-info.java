/**
 * Overload on real sockets. docs/performance.md has the method. Start at {@link dev.resilience.benchmarks.surge.Surge}.
 *
 * <p>The server runs under {@code nice}, so that it cannot slow the generator. The exit status is 1 if a check fails, and
 * {@code target/surge} gets each server's log and a table of each second. The scenario {@code virtual} needs Java 21.
 */
@NullMarked
package dev.resilience.benchmarks.surge;

import org.jspecify.annotations.NullMarked;
