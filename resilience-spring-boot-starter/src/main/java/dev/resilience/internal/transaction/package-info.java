/** What guards must know about Spring's transactions. It is loaded only where they are present. */
@NullMarked
package dev.resilience.internal.transaction;

import org.jspecify.annotations.NullMarked;
