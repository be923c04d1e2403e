package com.example.shop.everything;

interface Drafts extends BaseRepository<Note> {}
