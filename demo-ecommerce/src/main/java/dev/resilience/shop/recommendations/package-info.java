/** Personal picks from the recommender (P2), and products like the one on show (P3). */
@NullMarked
package dev.resilience.shop.recommendations;

import org.jspecify.annotations.NullMarked;
