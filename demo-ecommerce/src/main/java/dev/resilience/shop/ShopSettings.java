package dev.resilience.shop;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.util.Assert;

/** The settings under {@code shop}. Their defaults and meanings are in application.yml. */
@ConfigurationProperties(prefix = "shop", ignoreUnknownFields = false)
public record ShopSettings(
        int shoppers,
        int stock,
        int passwordCost,
        String operatorPassword,
        boolean slowDatabase,
        Duration reconcileAfter,
        Duration payWithin,
        Duration shipAfter) {
    public ShopSettings {
        Assert.isTrue(shoppers >= 1 && shoppers <= 1_000_000, "shop.shoppers must be from 1 to 1000000");
        Assert.isTrue(stock >= 0, "shop.stock must not be negative");
        Assert.isTrue(passwordCost >= 4 && passwordCost <= 16, "shop.password-cost must be from 4 to 16");
        Assert.isTrue(payWithin.compareTo(Duration.ofSeconds(1)) >= 0, "shop.pay-within must be at least 1s");
        Assert.isTrue(!shipAfter.isNegative(), "shop.ship-after must not be negative");
        Assert.hasText(operatorPassword, "shop.operator-password must not be empty");
    }
}
