package com.example.shop.everything;

import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.JpaSpecificationExecutor;
import org.springframework.data.repository.NoRepositoryBean;

@NoRepositoryBean
@Retry
@RateLimited("1/h")
interface BaseRepository<T> extends JpaRepository<T, Long>, JpaSpecificationExecutor<T> {}
