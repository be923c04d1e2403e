/** Finds guarded methods, checks them, and compiles each into a plan that one advisor runs. */
@NullMarked
package dev.resilience.internal.methods;

import org.jspecify.annotations.NullMarked;
