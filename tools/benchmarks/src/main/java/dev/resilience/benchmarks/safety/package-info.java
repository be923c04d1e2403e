/** Long runs that check that the guards do no harm. */
@NullMarked
package dev.resilience.benchmarks.safety;

import org.jspecify.annotations.NullMarked;
