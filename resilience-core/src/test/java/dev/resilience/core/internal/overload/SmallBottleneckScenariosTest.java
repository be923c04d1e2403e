package dev.resilience.core.internal.overload;

import static dev.resilience.core.internal.overload.Shop.SURGE;

import dev.resilience.core.internal.overload.Shop.Bottleneck;
import dev.resilience.core.internal.overload.Shop.Setup;
import dev.resilience.core.internal.overload.Shop.Size;
import org.junit.jupiter.api.Test;

/**
 * A bottleneck with no exact gate that serves 21 calls a second. A few calls too many make a queue as long as a client's
 * patience, and it takes seconds to gather evidence, so these bounds are lower than those of other services.
 */
class SmallBottleneckScenariosTest extends Scenarios {
    private static final Setup SMALL = new Setup(Size.SMALL, Bottleneck.SEMAPHORE, 200);

    @Test
    void mostOfP0AndP1OutlastATenfoldSurge() {
        play(SMALL, shop -> {
            shop.open(shop.during(SURGE)).run(shop.to);
            atLeast("P0", shop.success(0), 70);
            atLeast("P1", shop.success(1), 55);
            none("shed before", shop.service.shed(0, shop.from - 1));
        });
    }

    @Test
    void mostOfP0OutlastsAFloodWithNoPriority() {
        play(SMALL, shop -> {
            shop.calm().service.route("plain", null, shop.query).load(now -> shop.isOn(now) ? 100 : 1);
            atLeast("P0", shop.run(shop.to).success(0), 70);
        });
    }

    @Test
    void p0AloneKeepsItBusyWithCallsThatEndInTime() {
        play(SMALL, shop -> {
            shop.service.anonymous = true;
            shop.open(shop.during(3, 0, 0, 0)).run(shop.to);
            atLeast("goodput", shop.goodput(shop.from + 10, shop.to), 90);
        });
    }

    @Test
    void nothingIsShedWhenCalm() {
        play(SMALL, shop -> none("shed", shop.calm().run(300).service.shed(0, 300)));
    }
}
