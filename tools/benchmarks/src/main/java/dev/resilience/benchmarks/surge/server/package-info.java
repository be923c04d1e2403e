/** The application that the surges are sent to. */
@NullMarked
package dev.resilience.benchmarks.surge.server;

import org.jspecify.annotations.NullMarked;
