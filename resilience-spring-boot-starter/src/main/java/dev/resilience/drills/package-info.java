/** The exception that a fault drill injects. */
@NullMarked
package dev.resilience.drills;

import org.jspecify.annotations.NullMarked;
