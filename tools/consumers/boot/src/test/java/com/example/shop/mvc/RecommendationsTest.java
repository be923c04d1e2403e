package com.example.shop.mvc;

import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.doReturn;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;

import com.example.shop.Recommendations;
import com.example.shop.Recommender;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.annotation.DirtiesContext.ClassMode;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@SpringBootTest(classes = {Recommendations.class, ManualTime.class})
@ImportAutoConfiguration(ResilienceAutoConfiguration.class)
@DirtiesContext(classMode = ClassMode.AFTER_EACH_TEST_METHOD)
class RecommendationsTest {
    @MockitoBean Recommender recommender;
    @Autowired Recommendations recommendations;
    @Autowired Resilience resilience;
    @Autowired ManualTime time;

    @Test
    void aFailureGetsTheFallback() {
        doThrow(new IllegalStateException("down")).when(recommender).suggest(7);

        assertThat(recommendations.recommend(7)).containsExactly("best seller");
    }

    @Test
    void theBreakerOpensAndLetsCallsThroughAgainAfterThirtySeconds() {
        doThrow(new IllegalStateException("down")).when(recommender).suggest(7);
        for (int call = 0; call < 10; call++) {
            recommendations.recommend(7);
        }
        verify(recommender, times(4)).suggest(7);

        doReturn(List.of("teapot")).when(recommender).suggest(7);
        time.advance(Duration.ofSeconds(29));
        assertThat(recommendations.recommend(7)).containsExactly("best seller");

        time.advance(Duration.ofSeconds(1));
        assertThat(recommendations.recommend(7)).containsExactly("teapot");
    }

    @Test
    void aSlowAnswerGetsTheFallback() {
        doAnswer(call -> {
            time.advance(Duration.ofSeconds(11));
            return List.of("teapot");
        }).when(recommender).suggest(7);

        assertThat(recommendations.recommend(7)).containsExactly("best seller");
    }

    @Test
    void atLevelP2TheRecommenderIsLeftAlone() {
        resilience.change("degradation.level", "P2");

        assertThat(recommendations.recommend(7)).containsExactly("best seller");
        verifyNoInteractions(recommender);
    }
}
