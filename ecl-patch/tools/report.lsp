;;;; report.lsp - the state of all caches
;;;; SPDX-License-Identifier: LGPL-2.1-or-later

(in-package "GFCACHE")

(defun used-subjects ()
  "The generic functions that have been called or have their own discriminating function, and the classes that have caches."
  (unique (remove-if-not #'(lambda (owner) (or (genericp owner) (classp owner))) (clos::cache-owners))))

(defun size-in-words (bytes)
  (if (< bytes (ash 1 20)) (format nil "~D KB" (ceiling bytes 1024)) (format nil "~,1F MB" (/ bytes (ash 1 20)))))

(defun report (&key (count 10) (stream *standard-output*))
  "Prints the caches' memory, what is on a slow path, and the COUNT generic functions that have missed most.
Returns those functions."
  (check-type count (integer 0))
  (multiple-value-bind (bytes budget) (clos::cache-bytes)
    (let* ((subjects (used-subjects))
           (all (stable-sort (loop for subject in subjects when (genericp subject) collect (cons subject (multiple-value-list (figures subject))))
                             #'> :key #'(lambda (row) (getf (second row) :misses))))
           (worst (subseq all 0 (min count (length all))))
           (redefinitions (redefinitions)))
      (with-plain-printing
        (format stream "~&The caches hold ~A, of a budget of ~A.~2%" (size-in-words bytes) (size-in-words budget))
        ;; Most programs box a float somewhere, at no cost that matters.
        (multiple-value-bind (all slowed)
            (gather-findings (loop for subject in subjects
                                   collect (cons subject (remove :boxed-float (findings subject redefinitions) :key #'first)))
                             redefinitions)
          (let ((findings (remove-if #'workbench-p all :key #'second)))
            (format stream "~:[Nothing is on a slow path~;On a slow path~]~:[, ASDF, Quicklisp and the editor aside~;~]~:[.~;:~]~%"
                    findings (= (length all) (length findings)) findings)
            (print-findings findings slowed count stream)))
        (when worst
          (format stream "~%    misses  invalidations   entries  function~%"))
        (loop for (gf figures reason) in worst
              do (format stream "~10D ~14D ~9D  ~S~@[  ~(~{~A~^, ~}~)~]~%"
                         (getf figures :misses) (getf figures :invalidations) (getf figures :entries)
                         (name-of gf) (reasons (cache-findings gf figures reason)))
              collect gf)))))
