/** Measurements, one package per topic. {@code benchmarks/run} starts any of their main classes. */
@NullMarked
package dev.resilience.benchmarks;

import org.jspecify.annotations.NullMarked;
