/** Fault drills: delays and failures that an operator injects to test the guards. */
@NullMarked
package dev.resilience.internal.drills;

import org.jspecify.annotations.NullMarked;
