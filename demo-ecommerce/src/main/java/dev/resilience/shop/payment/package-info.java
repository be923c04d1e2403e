/** Charges each order exactly once (P0), whatever the gateway does. */
@NullMarked
package dev.resilience.shop.payment;

import org.jspecify.annotations.NullMarked;
