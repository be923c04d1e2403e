/** The API for applications: {@link dev.resilience.core.Resilience}, guards, priorities, events and exceptions. */
@NullMarked
package dev.resilience.core;

import org.jspecify.annotations.NullMarked;
