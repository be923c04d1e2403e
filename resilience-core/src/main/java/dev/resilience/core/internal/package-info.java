/** How policies and drivers work together. None of this is for applications, and it changes without notice. */
@NullMarked
package dev.resilience.core.internal;

import org.jspecify.annotations.NullMarked;
