/** Asks Spring Security who is calling. It is loaded only where Spring Security is present. */
@NullMarked
package dev.resilience.internal.security;

import org.jspecify.annotations.NullMarked;
