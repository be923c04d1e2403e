/** Sends out the parcels of paid orders, in the background (P2). */
@NullMarked
package dev.resilience.shop.shipping;

import org.jspecify.annotations.NullMarked;
