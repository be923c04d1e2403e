/** The bounded record of recent refusals, which tells an operator why a caller was refused. */
@NullMarked
package dev.resilience.internal.refusals;

import org.jspecify.annotations.NullMarked;
