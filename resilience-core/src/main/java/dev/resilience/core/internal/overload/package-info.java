/** Automatic shedding: notices that work is queueing, and refuses the work that matters least. */
@NullMarked
package dev.resilience.core.internal.overload;

import org.jspecify.annotations.NullMarked;
