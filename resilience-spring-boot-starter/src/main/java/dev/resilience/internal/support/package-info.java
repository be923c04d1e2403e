/** Small things that several packages need, and that depend on none of them. */
@NullMarked
package dev.resilience.internal.support;

import org.jspecify.annotations.NullMarked;
