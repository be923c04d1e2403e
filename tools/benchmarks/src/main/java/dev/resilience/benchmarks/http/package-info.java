/** What HTTP rules cost, and whether one tenant's flood reaches the others. */
@NullMarked
package dev.resilience.benchmarks.http;

import org.jspecify.annotations.NullMarked;
