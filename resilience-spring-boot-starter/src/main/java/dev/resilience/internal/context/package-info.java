/** Carries the deadline, and who is calling, from thread to thread. */
@NullMarked
package dev.resilience.internal.context;

import org.jspecify.annotations.NullMarked;
