package dev.resilience.demo.partners;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.RefusedException;
import dev.resilience.shop.recommendations.Recommender;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClientException;

/** Stands in for other shoppers. A breaker changes its state only when calls arrive, and a demo may have no visitor. */
@Component
class RecommenderTraffic {
    private static final Logger log = LoggerFactory.getLogger(RecommenderTraffic.class);

    private final Recommender recommender;

    RecommenderTraffic(Recommender recommender) {
        this.recommender = recommender;
    }

    @Scheduled(fixedDelay = 500)
    void browse() {
        try {
            recommender.picksFor("guest");
        } catch (RefusedException | DeadlineExceededException | RestClientException e) {
            log.debug("The recommender gave no picks", e);
        }
    }
}
