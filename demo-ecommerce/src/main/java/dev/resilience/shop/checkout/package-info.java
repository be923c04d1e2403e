/** Turns a cart into an order and takes its stock (P0). */
@NullMarked
package dev.resilience.shop.checkout;

import org.jspecify.annotations.NullMarked;
