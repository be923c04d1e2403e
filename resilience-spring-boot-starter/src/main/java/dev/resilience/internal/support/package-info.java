/** Small classes that several packages use, and that depend on none of those packages. */
@NullMarked
package dev.resilience.internal.support;

import org.jspecify.annotations.NullMarked;
