/** Measurements, one package per topic. {@code tools/benchmarks/run} starts any of their main classes. */
@NullMarked
package dev.resilience.benchmarks;

import org.jspecify.annotations.NullMarked;
