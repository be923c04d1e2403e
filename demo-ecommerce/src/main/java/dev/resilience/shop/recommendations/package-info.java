/** Personal picks from the recommender (P2), and products similar to the one shown (P3). */
@NullMarked
package dev.resilience.shop.recommendations;

import org.jspecify.annotations.NullMarked;
