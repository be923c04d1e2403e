/** Puts the engine together from the packages below this one. */
@NullMarked
package dev.resilience.core.internal;

import org.jspecify.annotations.NullMarked;
