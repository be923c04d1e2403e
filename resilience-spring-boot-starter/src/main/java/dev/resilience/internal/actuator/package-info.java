/** The actuator endpoints. */
@NullMarked
package dev.resilience.internal.actuator;

import org.jspecify.annotations.NullMarked;
