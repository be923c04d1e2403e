/** The actuator endpoints for guards, switches and run-time changes, and the checks on their request bodies. */
@NullMarked
package dev.resilience.internal.actuator;

import org.jspecify.annotations.NullMarked;
